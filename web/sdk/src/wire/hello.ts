// What the two sides tell each other in a handshake.
import { isObject, KernelError } from '../errors.ts';

/** What one side accepts. */
export interface StreamLimitsConfig {
  /** Bytes in one JSON message. */
  readonly message: number;
  /** Unread bytes of one stream. */
  readonly window: number;
  /** Inbound streams that are not yet consumed or cancelled. */
  readonly streams: number;
  /** Inbound calls in progress, and members of a batch. */
  readonly calls: number;
}

/** Tells the other side of a capability that it has. The giver's handlers enforce it. */
export interface Grant {
  name: string;
  revision: number;
  scope?: unknown;
  grantedAt?: string;
}

export interface Hello {
  protocol: string;
  limits: StreamLimitsConfig;
  name?: string;
  version?: string;
  instanceId?: string;
  /** A secret for the other side to check. */
  nonce?: string;
  /** The level offered of each feature. */
  features?: Record<string, number>;
  /** What the other side may do. */
  grants?: Grant[];
  meta?: unknown;
}

export const protocol = '1.0';

export const defaultLimits: StreamLimitsConfig = { message: 16 << 20, window: 1 << 20, streams: 256, calls: 1024 };

export function withDefaults(limits: Partial<StreamLimitsConfig> = {}): StreamLimitsConfig {
  const one = (name: keyof StreamLimitsConfig) => {
    const value = limits[name] ?? 0;
    if (!Number.isInteger(value) || value < 0) {
      throw new KernelError('invalid_argument', `the limit "${name}" must be a whole number, or 0 for the default`);
    }
    return Math.min(value || defaultLimits[name], 2 ** 31 - 1);
  };
  return Object.freeze({ message: one('message'), window: one('window'), streams: one('streams'), calls: one('calls') });
}

export const rejected = (why: string): KernelError => new KernelError('handshake_rejected', `handshake rejected: ${why}`);

const isGrant = (grant: unknown) => isObject(grant) && typeof grant.name === 'string' && Number.isInteger(grant.revision);
const isLevels = (levels: unknown) => isObject(levels) && Object.values(levels).every(Number.isInteger);

/** Returns the other side's hello, or throws why it is unusable. */
export function readHello(hello: unknown): Hello {
  const malformed = rejected('the hello is malformed or names no protocol');
  if (!isObject(hello) || typeof hello.protocol !== 'string' || hello.protocol === '') throw malformed;
  if (hello.protocol.split('.')[0] !== protocol.split('.')[0]) {
    throw rejected(`protocol ${JSON.stringify(hello.protocol.slice(0, 32))} is not compatible with "${protocol}"`);
  }
  const [grants, limits] = [hello.grants ?? [], hello.limits ?? {}];
  const texts = [hello.name, hello.version, hello.instanceId, hello.nonce].every((text) => typeof (text ?? '') === 'string');
  if (!texts || !Array.isArray(grants) || !grants.every(isGrant) || !isLevels(hello.features ?? {}) || !isObject(limits)) throw malformed;
  return { ...hello, protocol: hello.protocol, limits: withDefaults(limits) };
}
