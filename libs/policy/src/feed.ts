import { type PolicyEntry, messageOf } from '#contracts';
import type { Log } from '#runtime';
import { watchPolicyFiles } from './load.js';
import { type PolicyChoice, entriesFor, loadChosen } from './packs/select.js';

/** Where the planner's policies come from. */
export abstract class PolicyFeed {
  /** Calls back with the present set at once, and with each later valid one until the signal aborts. */
  abstract follow(changed: (entries: readonly PolicyEntry[]) => void, signal: AbortSignal): void;
}

/** Policies from files and packs. A bad edit leaves the last good version in force. */
export class FileFeed extends PolicyFeed {
  private constructor(
    private readonly choice: PolicyChoice,
    private readonly first: readonly PolicyEntry[],
    private readonly log: Log,
    private warned: readonly string[] = [],
  ) {
    super();
  }

  /** Throws if the policies are invalid now. */
  static async open(choice: PolicyChoice, log: Log): Promise<FileFeed> {
    const { entries, warnings } = await loadChosen(choice);
    const feed = new FileFeed(choice, entries, log);
    feed.warn(warnings);
    return feed;
  }

  follow(changed: (entries: readonly PolicyEntry[]) => void, signal: AbortSignal): void {
    changed(this.first);
    if (!this.choice.policy?.length) return;
    void watchPolicyFiles(this.choice.policy, {
      signal,
      onChange: ({ documents, warnings }) => {
        changed(entriesFor(this.choice, documents));
        this.warn(warnings);
      },
      onError: (error) =>
        this.log.error({ error: messageOf(error) }, 'the policies are invalid; the last good ones stay in force'),
    });
  }

  private warn(warnings: readonly string[]): void {
    for (const warning of warnings) if (!this.warned.includes(warning)) this.log.warn({}, warning);
    this.warned = warnings;
  }
}
