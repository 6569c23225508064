// What a session runs over: a MessagePort, a WebSocket, or any other reliable byte stream.
import type { Bytes } from '../bytes.ts';
import { KernelError } from '../errors.ts';

export interface Receiver {
  /** The bytes may be reused once this returns. */
  data(bytes: Uint8Array): void;
  /** Nothing more will come. With `half`, the other side may still be reading. */
  end(half?: boolean): void;
}

export interface Transport {
  /** Is called once, before anything is sent. */
  receive(receiver: Receiver): void;
  /** Owns the bytes from then on. */
  send(bytes: Bytes): void;
  close(): void;
}

/** What the browser's and Node's types have in common. */
interface Source {
  addEventListener(type: 'message' | 'open' | 'close' | 'error', listener: (event: object) => void): void;
  close(): void;
}

export interface PortLike {
  postMessage(message: Bytes, transfer: ArrayBuffer[]): void;
  start(): void;
  close(): void;
}

export interface SocketLike {
  binaryType: string;
  readonly readyState: number;
  send(bytes: Bytes): void;
  close(): void;
}

export type Port = PortLike | SocketLike | Transport;

/** Messages that are not binary are no part of the stream, and are ignored. */
function listen(source: Source, receiver: Receiver): void {
  source.addEventListener('message', (event) => {
    const { data } = event as { data?: unknown };
    if (ArrayBuffer.isView(data)) receiver.data(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    else if (data instanceof ArrayBuffer) receiver.data(new Uint8Array(data));
  });
  source.addEventListener('close', () => receiver.end());
}

function overPort(port: PortLike & Source): Transport {
  return {
    receive(receiver) {
      listen(port, receiver);
      port.start();
    },
    send: (bytes) => port.postMessage(bytes, [bytes.buffer]),
    close: () => port.close(),
  };
}

function overSocket(socket: SocketLike & Source): Transport {
  const [connecting, open] = [0, 1];
  const early: Bytes[] = [];
  return {
    receive(receiver) {
      socket.binaryType = 'arraybuffer';
      listen(socket, receiver);
      socket.addEventListener('open', () => early.splice(0).forEach((bytes) => socket.send(bytes)));
      socket.addEventListener('error', () => receiver.end());
      if (socket.readyState > open) queueMicrotask(() => receiver.end());
    },
    send(bytes) {
      if (socket.readyState === connecting || early.length > 0) early.push(bytes);
      else if (socket.readyState === open) socket.send(bytes);
    },
    close: () => socket.close(),
  };
}

export function transportOf(port: Port): Transport {
  if (typeof port === 'object' && port !== null) {
    if ('receive' in port) return port;
    if ('addEventListener' in port && 'start' in port) return overPort(port as PortLike & Source);
    if ('addEventListener' in port && 'readyState' in port) return overSocket(port as SocketLike & Source);
  }
  throw new KernelError('invalid_argument', 'a session needs a MessagePort, a WebSocket or a Transport');
}
