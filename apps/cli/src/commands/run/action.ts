import { Access, INVITATION_MINUTES } from '#api';
import { type Host, type Log, keepHeapSmall } from '#runtime';
import { type Service, isLoopback, parseAddress } from '#service';
import { type RunSettings, startEmbedded } from '../../embedded.js';

/**
 * Whoever has a sign-in link is the administrator. So only a terminal gets a lasting one. A log gets a short-lived link,
 * or none if other machines can reach the console.
 */
function announceConsole(service: Service, listen: string, log: Log): void {
  const { sessions } = service.get(Access);
  const linkWith = (token: string): string => `${service.url}/#/sign-in?token=${token}`;
  if (process.stderr.isTTY) log.info({ link: linkWith(sessions.open()) }, 'the console is up; this link signs in');
  else if (isLoopback(parseAddress(listen)))
    log.info(
      { link: linkWith(sessions.invite()) },
      `the console is up; this link signs in once, within ${INVITATION_MINUTES} minutes`,
    );
  else log.info({ link: `${service.url}/` }, 'the console is up; sign in with a token');
}

export async function bootstrap(settings: RunSettings, host: Host): Promise<Service> {
  keepHeapSmall();
  const service = await startEmbedded(settings, host);
  announceConsole(service, settings.listen, host.log);
  return service;
}
