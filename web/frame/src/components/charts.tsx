import { MoveRight, TrendingDown, TrendingUp } from 'lucide-react';
import { useState, type PointerEvent } from 'react';
import { Empty, formatTime, Loading } from './basics.tsx';

type Point = [x: number, y: number];

/** Where a value lies between two others, from 0 to 100. */
const percent = (value: number, low: number, high: number) => (high === low ? 50 : (100 * (value - low)) / (high - low));

const extent = (values: number[]) => values.reduce<Point>(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function Line({ points, floor }: { points: Point[]; floor: number }) {
  const path = `M${points.join('L')}h0`;
  return <><path className="sdk-area" d={`${path}V${floor}H${points[0]?.[0]}z`} /><path className="sdk-line" d={path} /></>;
}

const canvas = { viewBox: '0 0 100 100', preserveAspectRatio: 'none' };
const arrows = { up: TrendingUp, down: TrendingDown, flat: MoveRight };

interface MetricProps {
  label: string;
  value: number | string;
  unit?: string;
  trend?: { direction: keyof typeof arrows; percentage?: number };
  sparkline?: number[];
}

export function MetricCard({ label, value, unit, trend, sparkline }: MetricProps) {
  const values = sparkline?.filter(Number.isFinite) ?? [];
  const range = extent(values);
  const Arrow = trend && arrows[trend.direction];
  return (
    <div className="sdk-card sdk-metric">
      <small>{label}</small>
      <div>
        <b>{typeof value === 'number' ? value.toLocaleString(undefined, { maximumSignificantDigits: 15 }) : value}</b>
        {unit && <small>{unit}</small>}
        {Arrow && (
          <span data-status={{ up: 'ok', down: 'error', flat: 'pending' }[trend.direction]}>
            <Arrow role="img" aria-label={trend.direction} />{typeof trend.percentage === 'number' && `${+trend.percentage.toFixed(1)}%`}
          </span>
        )}
      </div>
      {values.length > 1 && (
        <svg {...canvas} aria-hidden><Line floor={100} points={values.map((one, i) => [percent(i, 0, values.length - 1), 100 - percent(one, ...range)])} /></svg>
      )}
    </div>
  );
}

/** Returns round numbers, highest first, that span zero and the values. */
function ticksFor(values: number[]): number[] {
  const [low, high] = extent([0, ...values]);
  const rough = (high - low || 4) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const top = Math.ceil(high / step);
  const count = top - Math.floor(low / step);
  return count > 0 ? Array.from({ length: count + 1 }, (_, i) => (top - i) * step) : [1, 0];
}

interface Sample {
  timestamp: string;
  value: number;
  label?: string;
}

interface ChartProps {
  data: Sample[];
  title?: string;
  yLabel?: string;
  type?: 'line' | 'bar';
  height?: number;
  loading?: boolean;
}

export function TimeseriesChart({ data, title, yLabel, type = 'line', height = 200, loading }: ChartProps) {
  const [pointed, setPointed] = useState(-1);
  const samples = data.map((one) => ({ ...one, time: new Date(one.timestamp).getTime() }))
    .filter((one) => Number.isFinite(one.time + one.value)).sort((a, b) => a.time - b.time);
  const ticks = ticksFor(samples.map((one) => one.value));
  const span = extent(samples.map((one) => one.time));
  const y = (value: number) => percent(value, ticks[0]!, ticks.at(-1)!);
  const slot = 100 / samples.length;
  const points = samples.map((one, i): Point => [type === 'bar' ? (i + 0.5) * slot : percent(one.time, ...span), y(one.value)]);
  function point({ clientX, currentTarget }: PointerEvent) {
    const { left, right } = currentTarget.getBoundingClientRect();
    const distances = points.map(([x]) => Math.abs(x - percent(clientX, left, right)));
    setPointed(distances.indexOf(extent(distances)[0]));
  }
  const [sample, spot] = [samples[pointed], points[pointed]];
  const brief: Intl.DateTimeFormatOptions = span[1] - span[0] < 86_400_000 ? { timeStyle: 'short' } : { month: 'short', day: 'numeric' };
  return (
    <figure className="sdk-card sdk-chart">
      <figcaption>
        <b>{title}</b>
        <small>{sample && `${sample.label ?? formatTime(sample.time)}: ${sample.value.toLocaleString()} `}{yLabel}</small>
      </figcaption>
      <div className="sdk-plot" style={{ height }}>
        {loading ? <Loading /> : samples.length === 0 ? <Empty>No data</Empty> : (
          <>
            <div className="sdk-ticks">{ticks.map((tick) => <small key={tick}>{tick.toLocaleString(undefined, { notation: 'compact' })}</small>)}</div>
            <svg {...canvas} role="img" aria-label={title ?? 'Chart'} onPointerMove={point} onPointerLeave={() => setPointed(-1)}>
              <path className="sdk-grid" d={ticks.map((tick) => `M0 ${y(tick)}h100`).join('') + (spot ? `M${spot[0]} 0v100` : '')} />
              {type === 'bar'
                ? <path className="sdk-bars" d={points.map(([x, top]) => `M${x - 0.35 * slot} ${y(0)}V${top}h${0.7 * slot}V${y(0)}z`).join('')} />
                : <Line points={points} floor={y(0)} />}
              {type !== 'bar' && <path className="sdk-line sdk-dot" d={`M${(spot ?? points.at(-1)!).join()}h0`} />}
            </svg>
            <div className="sdk-span">{span.map((time, i) => <small key={i}>{formatTime(time, brief)}</small>)}</div>
          </>
        )}
      </div>
    </figure>
  );
}
