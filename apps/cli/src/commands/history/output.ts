import { type BlindSpell, type FieldChange, type HistoryEvent, toSecond } from '#contracts';
import { authorLines, blindPeriodText, deleterText } from '#forensics';
import { describe } from '#ownership';
import { styled } from '../../output/text.js';
import { beside, paragraphs } from '../../output/wrap.js';

/** Unless the output is wide. */
const LONGEST_VALUE = 40;
const MOST_CHANGES_SHOWN = 12;

const SIGNS = { added: '+', removed: '-', changed: '~' };

function changeText({ field, key, change, before, after, digestOnly }: FieldChange, wide: boolean): string {
  if (field === 'deletionTimestamp')
    return change === 'added' ? 'its deletion began' : `its deletionTimestamp was ${change}`;
  const head = `${SIGNS[change]} ${field === 'path' ? key : `${field} ${key}`}`;
  if (digestOnly) return `${head} ${change} (its value is not recorded)`;
  if (field === 'finalizer' || (field === 'ownerReference' && !wide)) return head;
  const shown = (value: unknown): string => {
    const text = typeof value === 'string' && value !== '' ? value : JSON.stringify(value);
    return wide || text.length <= LONGEST_VALUE ? text : `${[...text].slice(0, LONGEST_VALUE - 1).join('')}…`;
  };
  return change === 'changed'
    ? `${head}: ${shown(before)} -> ${shown(after)}`
    : `${head}=${shown(change === 'added' ? after : before)}`;
}

function detailsOf(event: HistoryEvent, wide: boolean): string[] {
  const { type, via, time, createdAt, goneAfter, deletion, diff, diffOmitted = 0 } = event;
  const changes = wide ? diff : diff?.slice(0, MOST_CHANGES_SHOWN);
  const more = diffOmitted + (diff?.length ?? 0) - (changes?.length ?? 0);
  return [
    deletion && deleterText(deletion),
    ...authorLines(event),
    via === 'list' && createdAt !== undefined && `created at ${createdAt}`,
    goneAfter !== undefined && `between ${toSecond(goneAfter)} and ${toSecond(time)}`,
    ...(changes ?? []).map((change) => changeText(change, wide)),
    more > 0 && `and ${more} more`,
    !diff && 'the previous version was pruned, so the change is unknown',
    diff?.length === 0 &&
      (type === 'relabeled' || type === 'changed') &&
      'the object is unchanged, but Gleaner now records other fields of it',
  ].filter((line) => typeof line === 'string');
}

/** Events page by page, with a heading for each incarnation and the blind periods where they fall. */
export class HistoryTable {
  private last?: HistoryEvent;
  private readonly blindPeriods: BlindSpell[];

  constructor(
    blindPeriods: readonly BlindSpell[],
    private readonly wide: boolean,
    private readonly newestFirst = false,
  ) {
    this.blindPeriods = newestFirst ? blindPeriods.toReversed() : [...blindPeriods];
  }

  render(events: readonly HistoryEvent[]): string {
    return events
      .map((event) => {
        const text = this.heading(event) + this.blindBefore(event) + this.event(event);
        this.last = event;
        return text;
      })
      .join('');
  }

  /** The blind periods after the last event. */
  end(): string {
    return this.blindBefore(undefined);
  }

  private heading({ incarnation, object }: HistoryEvent): string {
    if (incarnation === this.last?.incarnation) return '';
    const gap = this.last ? '\n' : '';
    const title = paragraphs([`${describe(object, '')}, incarnation ${incarnation} (${object.uid})`], this.wide);
    return `${gap}${styled('bold', title)}${this.row('TIME', 'EVENT', 'SEEN', ['WHAT'])}`;
  }

  /** A blind period comes before the list that ended it. One that ended before the object was created hid nothing. */
  private blindBefore(event: HistoryEvent | undefined): string {
    const later = this.blindPeriods.findIndex(
      ({ until }) => event && (until === undefined || until > event.time) !== this.newestFirst,
    );
    const following = this.newestFirst ? this.last : event;
    return this.blindPeriods
      .splice(0, later < 0 ? Infinity : later)
      .filter(() => !(following?.type === 'created' && following.via === 'watch'))
      .map((period) =>
        this.row(this.time(period.since), '(blind)', '-', [blindPeriodText({ ...period, since: undefined })]),
      )
      .join('');
  }

  private event(event: HistoryEvent): string {
    return this.row(this.time(event.time), event.type, event.via, detailsOf(event, this.wide));
  }

  private time(time: string | undefined): string {
    return time === undefined ? '-' : this.wide ? time : toSecond(time);
  }

  private row(time: string, type: string, via: string, details: readonly string[]): string {
    return beside(`${time.padEnd(this.wide ? 26 : 22)}${type.padEnd(11)}${via.padEnd(7)}`, details, this.wide);
  }
}
