/** What `/readyz` reports. Each check returns what it still waits for, or undefined. */
export class Readiness {
  private readonly checks: (() => string | undefined)[] = [];

  add(check: () => string | undefined): void {
    this.checks.push(check);
  }

  waitingFor(): string[] {
    return this.checks.flatMap((check) => check() ?? []);
  }
}
