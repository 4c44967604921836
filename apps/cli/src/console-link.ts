import { Access, INVITATION_MINUTES } from '#api';
import type { Log } from '#runtime';
import { type Service, isLoopback, parseAddress } from '#service';

/** A link makes its holder the administrator, so a log gets only a short-lived one, and a server's log none. */
export function announceConsole(service: Service, listen: string, log: Log): void {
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
