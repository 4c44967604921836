import { NOTIFICATION_VERSION, type Notification } from '#contracts';
import type { Envelope } from '../channel.js';
import { linkTo } from '../link.js';
import { wordingOf } from '../wording.js';

/** Slack refuses a section of over 3000 characters. */
const LONGEST_SECTION = 2900;
const NO_WIDTH = '\u200b';

function subjectOf(notification: Notification): string | undefined {
  if ('plan' in notification) return notification.plan.id;
  if ('expiring' in notification) return notification.expiring.cluster;
  return 'cluster' in notification ? notification.cluster.name : undefined;
}

export function cloudEventOf({ id, time, notification }: Envelope, consoleUrl?: URL): object {
  const { occasion, ...facts } = notification;
  return {
    specversion: '1.0',
    gleanerversion: NOTIFICATION_VERSION,
    id,
    source: '/gleaner/planner',
    type: `dev.gleaner.notice.${occasion}`,
    subject: subjectOf(notification),
    time: time.toISOString(),
    datacontenttype: 'application/json',
    data: { ...wordingOf(notification), link: consoleUrl && linkTo(notification, consoleUrl).url, ...facts },
  };
}

/** Slack's mentions and links all stand between angle brackets. */
const escaped = (line: string): string => line.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Services that accept Slack's format show `text` as Markdown, where a bare @name, address or [label](target) is live. */
const inert = (text: string): string => text.replace(/@|:(?=\/\/)|\](?=[(:[])|\.(?=\p{L})/gu, `$&${NO_WIDTH}`);

/** Whole lines only, since half a command is worse than none. */
function fitted(lines: readonly string[]): string {
  let room = LONGEST_SECTION;
  return lines
    .map(escaped)
    .filter((line) => line.length < room && (room -= line.length + 1) >= 0)
    .join('\n');
}

export function slackMessageOf({ notification }: Envelope, consoleUrl?: URL): object {
  const { title, details, commands } = wordingOf(notification);
  const sections = [[title], details, commands].map(fitted).filter(Boolean);
  // The one live link. Its host is the administrator's, and users' text is percent-encoded in it.
  const link = consoleUrl && linkTo(notification, consoleUrl);
  const links = link ? [`<${escaped(link.url)}|${link.label}>`].filter(({ length }) => length < LONGEST_SECTION) : [];
  return {
    text: [inert(sections.join('\n')), ...links].join('\n'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      ...sections.map((text) => ({ type: 'plain_text', text, emoji: false })),
      ...links.map((text) => ({ type: 'mrkdwn', text, verbatim: true })),
    ].map((text) => ({ type: 'section', text })),
  };
}
