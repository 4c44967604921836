import { Counter, Registry } from 'prom-client';

/** One process's `/metrics`. Label values must come from a bounded set. */
export class Metrics {
  readonly registry = new Registry();

  counter<Label extends string>(name: string, help: string, labelNames: readonly Label[] = []): Counter<Label> {
    return new Counter({ name: `gleaner_${name}`, help, labelNames, registers: [this.registry] });
  }
}
