import { UsageError } from '#contracts';
import type { Log } from '#runtime';

export interface KafkaAccess {
  /** Each is `HOST:PORT`. */
  readonly brokers: readonly string[];
  readonly clientId: string;
  readonly log: Log;
}

/** The flags and secrets that say how to reach Kafka. */
export interface KafkaSettings {
  readonly brokers: readonly string[];
}

export const kafkaAccess = ({ brokers }: KafkaSettings, clientId: string, log: Log): Promise<KafkaAccess> =>
  Promise.resolve({ brokers, clientId, log });

export interface KafkaBusOptions extends KafkaAccess {
  /** Without `commit`, the group starts from the beginning each time that it joins, also after an outage. */
  readonly group: { readonly id: string; readonly commit: boolean };
}

/** kafkajs splits an address at its first colon, so an IPv6 address needs a name. */
export function checkBrokers(brokers: readonly string[]): void {
  const ports = brokers.map((broker) => Number(/^[\w.-]+:(\d+)$/.exec(broker)?.[1]));
  // The address is not repeated: a URL given by mistake may hold a password.
  if (ports.length === 0 || !ports.every((port) => port > 0 && port < 2 ** 16)) {
    throw new UsageError('--brokers takes HOST:PORT, with a host name or an IPv4 address, such as kafka:9092');
  }
}
