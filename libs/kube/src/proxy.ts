import { BlockList, isIP } from 'node:net';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const bare = (host: string): string => host.replace(/^\[|\]$/g, '');

function isWithin(host: string, address: string, bits = isIP(address) === 6 ? 128 : 32): boolean {
  if (!isIP(host) || isIP(host) !== isIP(address) || bits > (isIP(host) === 6 ? 128 : 32)) return false;
  const subnet = new BlockList();
  subnet.addSubnet(address, bits, familyOf(address));
  return subnet.check(host, familyOf(host));
}

/** An entry is `*`, an address, a range, a domain with its subdomains, or `.domain` for those alone. A port narrows it. */
function exempts(entry: string, host: string, port: string): boolean {
  const [, range, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (range !== undefined) return isWithin(host, range, Number(bits));
  const [, named = entry, only = port] = isIP(entry) ? [] : (/^(.+):(\d+)$/.exec(entry) ?? []);
  if (only !== port) return false;
  if (isIP(bare(named))) return isWithin(host, bare(named));
  const domain = named.replace(/^\*\./, '.');
  return entry === '*' || host === domain || host.endsWith(domain.startsWith('.') ? domain : `.${domain}`);
}

/** The proxy that the environment names for a server, by the rules of Go, and so of kubectl. Loopback never has one. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const secure = server.protocol === 'https:';
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const entries = ['localhost', '127.0.0.0/8', '::1', ...(env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',')];
  const [host, port] = [bare(server.hostname), server.port || (secure ? '443' : '80')];
  if (!proxy || entries.some((entry) => entry.trim() !== '' && exempts(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
