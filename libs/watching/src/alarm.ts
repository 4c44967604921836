/** A sleep for one sleeper, which others can cut short. A ring while nobody sleeps cuts the next sleep. */
export class Alarm {
  private rung = false;
  private wake?: () => void;

  ring(): void {
    this.rung = true;
    this.wake?.();
  }

  /** Forgets a ring whose purpose is being served. */
  reset(): void {
    this.rung = false;
  }

  async sleep(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    if (!this.rung)
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, ms);
      });
    clearTimeout(timer);
    this.wake = undefined;
    this.rung = false;
  }
}
