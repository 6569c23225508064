// Hands events, revocations, new streams and notifications to the application, in the order they were sent.

/** Characters of messages that may wait behind a slow notification handler. */
export const maxBacklog = 16 << 20;

export class Inbox {
  #waiting: { size: number; deliver: () => Promise<unknown> | void }[] = [];
  #backlog = 0;
  #busy = false;

  /** Returns false if too much is waiting. What `deliver` returns holds back the rest; it never rejects. */
  add(size: number, deliver: () => Promise<unknown> | void): boolean {
    if (this.#backlog > maxBacklog) return false;
    this.#waiting.push({ size, deliver });
    this.#backlog += size;
    if (!this.#busy) void this.#drain();
    return true;
  }

  clear(): void {
    this.#waiting.length = 0;
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    for (let next; (next = this.#waiting.shift()); ) {
      this.#backlog -= next.size;
      const handling = next.deliver();
      if (handling) await handling;
    }
    this.#busy = false;
  }
}
