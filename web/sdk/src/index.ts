// The SDK's public surface. ../README.md is its manual.
export * from './api.ts';
export type { Grant as MemberGrant } from './api.ts'; // the name Grant is a KernelSession's
export { type Bytes, fromBase64, toBase64 } from './bytes.ts';
export { Client, type Reading, type StreamMethod } from './client.ts';
export type { ClientOptions, ClientState } from './connector.ts';
export { KernelError, type KernelErrorCode, type KernelErrorOptions } from './errors.ts';
export type { Following, FollowOptions } from './follow.ts';
export { Scope, type Undo } from './scope.ts';
export { type EventEmitListener, KernelSession, type KernelSessionOptions } from './session.ts';
export type { Patience } from './time.ts';
export type { CallOptions } from './wire/caller.ts';
export type { Grant, Hello, StreamLimitsConfig } from './wire/hello.ts';
export type { InboundStream } from './wire/inbound.ts';
export type { OutboundStream } from './wire/outbound.ts';
export type { EventEnvelope } from './wire/peer.ts';
export type { RpcContext, RpcHandler } from './wire/server.ts';
export type { Port, Receiver, Transport } from './wire/transport.ts';
export * from './kernel.ts';
