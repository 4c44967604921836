import { once } from 'node:events';
import net from 'node:net';
import { UsageError, UserError, codeOf, messageOf } from '#contracts';
import type { Host } from '#runtime';
import { ServingCertificate, type TlsSettings } from './certificate.js';

export interface Address {
  readonly host: string;
  readonly port: number;
  /** Absent where plain HTTP is served. */
  readonly certificate?: ServingCertificate;
}

export interface ListenSettings extends TlsSettings {
  readonly listen: string;
}

/** `HOST:PORT`. Without a host it is loopback, and port 0 is any free one. */
export function parseAddress(text: string): Address {
  const [, bracketed, plain, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new UsageError('--listen takes HOST:PORT, such as 127.0.0.1:7420');
  return { host: bracketed ?? (plain || '127.0.0.1'), port: Number(port) };
}

/** Where and how a service listens. Its certificate is reloaded on change until the process stops. */
export const addressOf = (settings: ListenSettings, host: Host): Address => ({
  ...parseAddress(settings.listen),
  certificate: ServingCertificate.open(settings, host),
});

export const isLoopback = ({ host }: Pick<Address, 'host'>): boolean => /^(localhost|::1|127(\.\d+){3})$/i.test(host);

const textOf = ({ host, port }: Address): string => `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;

/** Where a client on this machine reaches the address. */
export function urlOf({ host, port, certificate }: Address): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `${certificate ? 'https' : 'http'}://${textOf({ host: reachable, port })}`;
}

export function cannotListen(address: Address, error: unknown): UserError {
  const causes: Record<string, string> = {
    EADDRINUSE: 'the port is in use',
    EACCES: 'the port needs privileges',
    EADDRNOTAVAIL: 'this machine has no such address',
  };
  const cause = causes[codeOf(error) ?? ''] ?? messageOf(error);
  return new UserError(`cannot listen on ${textOf(address)}: ${cause}; choose another with --listen HOST:PORT`);
}

/** Fails at once on a busy port, before anything slow is started or written. */
export async function checkAddress(address: Address): Promise<void> {
  const probe = net.createServer().listen(address.port, address.host);
  try {
    await once(probe, 'listening');
  } catch (error) {
    throw cannotListen(address, error);
  }
  await new Promise((resolve) => probe.close(resolve));
}
