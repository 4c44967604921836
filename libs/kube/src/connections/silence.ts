/** Calls back once the other side has been silent for too long. */
export class Silence {
  private readonly timer: NodeJS.Timeout;
  private activity = 0;

  constructor(ms: number, onSilent: (cause: Error) => void) {
    this.timer = setTimeout(() => {
      // After the event loop was blocked, timers fire before the sockets are read. So wait one more turn of the loop,
      // and time out only if still nothing has arrived.
      const before = this.activity;
      setImmediate(() => {
        if (this.activity === before) onSilent(new Error(`no answer in ${ms / 1000} s`));
      });
    }, ms);
  }

  heard(): void {
    this.activity++;
    this.timer.refresh();
  }

  stop(): void {
    this.activity++;
    clearTimeout(this.timer);
  }

  /** Lets the process end meanwhile. */
  unref(): this {
    this.timer.unref();
    return this;
  }
}
