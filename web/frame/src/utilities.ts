// Paperclip's own pages load Tailwind, and plugins lean on that. These are its common classes.

type Rule = [name: string, declarations: string];

const each = (property: string, prefix: string, values: string): Rule[] =>
  values.split(' ').map((value) => [prefix + value.replace(/^(flex|space)-/, ''), `${property}:${value}`]);

const fixed: Rule[] = [
  ...each('display', '', 'block inline-block inline flex inline-flex grid'),
  ...each('position', '', 'relative absolute fixed sticky'),
  ...each('align-items', 'items-', 'flex-start flex-end center baseline stretch'),
  ...each('justify-content', 'justify-', 'flex-start flex-end center space-between'),
  ...each('text-align', 'text-', 'left center right'),
  ...each('text-transform', '', 'uppercase capitalize'),
  ...each('white-space', 'whitespace-', 'nowrap pre pre-wrap'),
  ...['overflow', 'overflow-x', 'overflow-y'].flatMap((property) => each(property, `${property}-`, 'auto hidden')),
  ...Object.entries({
    'hidden': 'display:none', 'flex-col': 'flex-direction:column', 'flex-wrap': 'flex-wrap:wrap', 'flex-1': 'flex:1', 'shrink-0': 'flex-shrink:0',
    'w-full': 'width:100%', 'h-full': 'height:100%', 'min-w-0': 'min-width:0', 'min-h-0': 'min-height:0', 'ml-auto': 'margin-left:auto',
    'truncate': 'overflow:hidden;text-overflow:ellipsis;white-space:nowrap', 'cursor-pointer': 'cursor:pointer',
    'underline': 'text-decoration:underline', 'font-mono': 'font-family:var(--mono)', 'font-medium': 'font-weight:500',
    'font-semibold': 'font-weight:600', 'font-bold': 'font-weight:700', 'rounded': 'border-radius:4px', 'rounded-sm': 'border-radius:4px',
    'rounded-md': 'border-radius:6px', 'rounded-lg': 'border-radius:8px', 'rounded-xl': 'border-radius:12px', 'rounded-full': 'border-radius:999px',
    'border': 'border-width:1px;border-style:solid', 'transition-colors': 'transition:color .15s,background-color .15s',
  }),
];

const sides = { t: 'top', r: 'right', b: 'bottom', l: 'left' };
const steps = [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9, 10, 12];
const fontSizes = { 'xs': 12, 'sm': 14, 'base': 16, 'lg': 18, 'xl': 20, '2xl': 24, '[10px]': 10, '[11px]': 11, '[12px]': 12, '[13px]': 13 };
const colours = 'background foreground card primary primary-foreground secondary muted muted-foreground accent accent-foreground destructive border';

function spacing(): Rule[] {
  const edges = Object.entries({ '': '', 'x': '-inline', 'y': '-block', 't': '-top', 'r': '-right', 'b': '-bottom', 'l': '-left' });
  const properties = [
    ['gap', 'gap'], ['w', 'width'], ['h', 'height'],
    ...edges.flatMap(([letter, edge]) => [[`p${letter}`, `padding${edge}`], [`m${letter}`, `margin${edge}`]]),
  ];
  return properties.flatMap(([name, property]) => steps.map((step): Rule => [`${name}-${step}`, `${property}:${step * 4}px`]));
}

function colouring(): Rule[] {
  return Object.entries({ text: 'color', bg: 'background-color', border: 'border-color' }).flatMap(([prefix, property]) =>
    colours.split(' ').flatMap((colour): Rule[] => [
      [`${prefix}-${colour}`, `${property}:var(--${colour})`],
      ...[10, 50, 80].map((part): Rule => [`${prefix}-${colour}/${part}`, `${property}:color-mix(in srgb,var(--${colour}) ${part}%,transparent)`]),
    ]));
}

/** Returns the style sheet. */
export function utilities(): string {
  const coloured = colouring();
  const rules: Rule[] = [
    ...fixed, ...spacing(), ...coloured,
    ...Object.entries(sides).map(([letter, side]): Rule => [`border-${letter}`, `border-${side}-width:1px;border-${side}-style:solid`]),
    ...Object.entries(fontSizes).map(([name, size]): Rule => [`text-${name}`, `font-size:${size}px`]),
    ...[1, 2, 3, 4].map((count): Rule => [`grid-cols-${count}`, `grid-template-columns:repeat(${count},minmax(0,1fr))`]),
  ];
  return [
    ...rules.map(([name, declarations]) => `.${CSS.escape(name)}{${declarations}}`),
    ...coloured.map(([name, declarations]) => `.${CSS.escape(`hover:${name}`)}:hover{${declarations}}`),
    ...steps.map((step) => `.${CSS.escape(`space-y-${step}`)}>*+*{margin-top:${step * 4}px}`),
  ].join('');
}
