// The one error type, and the table between its codes and those on the wire.

/** Each code, and whether it is retryable unless an error says otherwise. */
const retryableByDefault = {
  BACKEND_UNAVAILABLE: true,
  INTERNAL: true,
  OPERATION_DEADLINE: true,
  PLUGIN_QUOTA_EXCEEDED: true,
  RESOURCE_PRESSURE: true,
  SERVICE_TIMEOUT: true,
  SERVICE_UNAVAILABLE: true,
  STREAM_FAILED: true,
  WORKER_SPAWN_FAILED: true,
  CAPABILITY_DENIED: false,
  CAPABILITY_REVOKED: false,
  EVENT_BUFFER_EVICTED: false,
  EVENT_CURSOR_EXPIRED: false,
  HANDSHAKE_REJECTED: false,
  IDEMPOTENCY_CONFLICT: false,
  NETWORK_DESTINATION_DENIED: false,
  NETWORK_REDIRECT_DENIED: false,
  NOT_FOUND: false,
  OPERATION_ABORTED: false,
  POLICY_DENIED: false,
  PROTOCOL_INVALID: false,
  PROTOCOL_UNSUPPORTED: false,
  RESOURCE_LIMIT_EXCEEDED: false,
  RESOURCE_PROFILE_DENIED: false,
  REVISION_CONFLICT: false,
  SERVICE_CALL_CYCLE: false,
  SERVICE_ERROR: false,
  SERVICE_METHOD_NOT_FOUND: false,
  SERVICE_NOT_FOUND: false,
  SERVICE_VERSION_MISMATCH: false,
  TRUST_REQUIRED: false,
  VALIDATION_FAILED: false,
};

export type KernelErrorCode = keyof typeof retryableByDefault;

/** The wire codes that are not just a code in lower case. A code travels as the first that maps to it. */
const wireCodes = new Map<string, KernelErrorCode>([
  ['invalid_request', 'PROTOCOL_INVALID'],
  ['parse_error', 'PROTOCOL_INVALID'],
  ['method_not_found', 'PROTOCOL_UNSUPPORTED'],
  ['invalid_argument', 'VALIDATION_FAILED'],
  ['deadline_exceeded', 'OPERATION_DEADLINE'],
  ['canceled', 'OPERATION_ABORTED'],
  ['closed', 'OPERATION_ABORTED'],
  ['limit_exceeded', 'RESOURCE_LIMIT_EXCEEDED'],
  ['conflict_operation', 'IDEMPOTENCY_CONFLICT'],
  ['conflict', 'REVISION_CONFLICT'],
  ['forbidden', 'CAPABILITY_DENIED'],
  ['unauthorized', 'CAPABILITY_DENIED'],
  ['unavailable', 'BACKEND_UNAVAILABLE'],
  ['start_failed', 'WORKER_SPAWN_FAILED'],
  ['cursor_expired', 'EVENT_CURSOR_EXPIRED'],
  ['output_dropped', 'EVENT_BUFFER_EVICTED'],
]);

/** The wire codes that JSON-RPC has a number for. */
const numbers = new Map([
  ['parse_error', -32700],
  ['invalid_request', -32600],
  ['method_not_found', -32601],
  ['invalid_argument', -32602],
  ['internal', -32603],
]);

const maxForeignText = 500;

const isCode = (code: unknown): code is KernelErrorCode => typeof code === 'string' && Object.hasOwn(retryableByDefault, code);
const keyOf = <K, V>(map: Map<K, V>, value: unknown): K | undefined => [...map].find(([, v]) => v === value)?.[0];

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export interface KernelErrorOptions {
  retryable?: boolean;
  retryAfterMs?: number;
  details?: unknown;
  /** It stays on this side of the connection. */
  cause?: unknown;
}

/** A failure that keeps its meaning across a connection. */
export class KernelError extends Error {
  override readonly name = 'KernelError';
  /** The class of failure. It is SERVICE_ERROR for a wire code that has none. */
  readonly code: KernelErrorCode;
  /** The exact code, as berth's documentation lists it. */
  readonly wireCode: string;
  readonly retryable: boolean;
  readonly retryAfterMs?: number;
  readonly details?: unknown;

  /** Takes either kind of code, and derives the other. */
  constructor(code: KernelErrorCode | (string & {}), message: string = code, options: KernelErrorOptions = {}) {
    super(message, options);
    const upper = code.toUpperCase();
    this.code = wireCodes.get(code) ?? (isCode(upper) ? upper : 'SERVICE_ERROR');
    this.wireCode = isCode(code) ? (keyOf(wireCodes, code) ?? code.toLowerCase()) : code;
    this.retryable = options.retryable ?? retryableByDefault[this.code];
    this.retryAfterMs = options.retryAfterMs;
    this.details = options.details;
  }
}

export const tooLarge = (what: string, limit: number): KernelError =>
  new KernelError('limit_exceeded', `${what} is larger than the message limit of ${limit} bytes`);

/** Makes a KernelError of whatever was thrown. Nothing says that an unforeseen failure is safe to repeat. */
export function asKernelError(thrown: unknown, fallback = 'internal'): KernelError {
  if (thrown instanceof KernelError) return thrown;
  const { code, message } = isObject(thrown) ? thrown : { code: undefined, message: String(thrown) };
  const text = typeof message === 'string' ? message.slice(0, maxForeignText) : undefined;
  if (isCode(code)) return new KernelError(code, text, { ...optionsOf(thrown as Record<string, unknown>), cause: thrown });
  return new KernelError(fallback, text, { retryable: false, cause: thrown });
}

function optionsOf({ retryable, retryAfterMs, details }: Record<string, unknown>): KernelErrorOptions {
  return {
    retryable: typeof retryable === 'boolean' ? retryable : undefined,
    retryAfterMs: typeof retryAfterMs === 'number' ? retryAfterMs : undefined,
    details,
  };
}

/** Returns a JSON-RPC error object. Details that are not JSON are left out, so that the error itself still arrives. */
export function encodeError({ wireCode, message, retryable, retryAfterMs, details }: KernelError): object {
  try {
    JSON.stringify(details);
  } catch {
    details = undefined;
  }
  const data = { code: wireCode, retryable: retryable || undefined, retryAfterMs: Math.ceil(retryAfterMs ?? 0) || undefined, details };
  return { code: numbers.get(wireCode) ?? -32000, message, data };
}

/** Makes the best of an error object from any implementation. */
export function decodeError(error: unknown): KernelError {
  if (!isObject(error)) return new KernelError('internal', 'the peer sent a malformed error', { retryable: false, details: error });
  const data = isObject(error.data) ? error.data : {};
  const named = typeof data.code === 'string' && data.code !== '' ? data.code : undefined;
  const exact = named && Object.keys(data).every((name) => ['code', 'retryable', 'retryAfterMs', 'details'].includes(name));
  const message = typeof error.message === 'string' && error.message !== '' ? error.message : undefined;
  return new KernelError(named ?? keyOf(numbers, error.code) ?? 'internal', message, {
    ...optionsOf(data),
    retryable: data.retryable === true,
    details: exact ? data.details : error.data,
  });
}
