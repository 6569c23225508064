// Things to undo, and listeners to tell.

/** Runs an application's callback. Its failure is logged, and stops nothing else. */
export function guarded(callback: () => unknown): void {
  try {
    const result = callback();
    if (result instanceof Promise) result.catch(console.error);
  } catch (error) {
    console.error(error);
  }
}

export type Undo = (() => unknown) | { dispose(): unknown };

/** Collects what is undone on dispose, last first. */
export class Scope {
  readonly #undos = new Set<() => unknown>();
  #disposed = false;

  get isDisposed(): boolean {
    return this.#disposed;
  }

  /** Returns a function that undoes it early. A disposed scope undoes it at once. */
  add(undo: Undo): () => void {
    const run = () => {
      if (this.#undos.delete(run)) guarded(typeof undo === 'function' ? undo : () => undo.dispose());
    };
    this.#undos.add(run);
    if (this.#disposed) run();
    return run;
  }

  dispose(): void {
    this.#disposed = true;
    for (const run of [...this.#undos].reverse()) run();
  }
}

export class Listeners<A extends unknown[]> {
  readonly #all = new Set<{ listener: (...args: A) => unknown }>();

  add(listener: (...args: A) => unknown): () => void {
    const entry = { listener };
    this.#all.add(entry);
    return () => void this.#all.delete(entry);
  }

  tell(...args: A): void {
    for (const entry of [...this.#all]) if (this.#all.has(entry)) guarded(() => entry.listener(...args));
  }
}
