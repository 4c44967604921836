import { Controller } from '@nestjs/common';
import type { Draft, DraftCheck, DraftPreview, DraftReplay, DraftReplayRequest, PolicyTexts } from '#contracts';
import { type Merged, abridged, mergeDraft, withOwnEffect } from '#forensics';
import type { Policy } from '#ownership';
import {
  InvalidPolicyError,
  type PolicySet,
  type Problem,
  compilePolicy,
  compileWindow,
  formatProblem,
  parsePolicies,
  policyYaml,
  problemText,
  unservedIssues,
} from '#policy';
import { Database, previewDraft, readCatalogues, readPolicies, readWindows } from '#store';
import { replayLog } from '../replay-log.js';
import { Route } from '../route.decorator.js';

const PREVIEW_LIMITS = { objects: 200_000, ms: 20_000 };

function readDraft(text: string): PolicySet & { policies: Policy[] } {
  const set = parsePolicies(text, 'draft');
  return { ...set, policies: set.documents.map((document) => compilePolicy({ document, implied: false })) };
}

const placed = (problem: Problem): DraftCheck['placedWarnings'][number] => ({
  line: problem.line,
  column: problem.column,
  message: problemText(problem),
});

/** The policies in force, and what a draft would change. Nothing here writes. */
@Controller()
export class PoliciesController {
  constructor(private readonly database: Database) {}

  @Route
  async listPolicies(): Promise<PolicyTexts> {
    const { entries, policies } = await this.database.read(readPolicies);
    return { items: policies.map(({ name, digest }, i) => ({ name, digest, text: policyYaml(entries[i]?.document) })) };
  }

  @Route
  async checkDraft({ text }: Draft): Promise<DraftCheck> {
    try {
      const { policies, windows, placedWarnings, inspect } = readDraft(text);
      const { entries } = await this.database.read(readWindows);
      const { inForce, drafted } = await this.merge(policies);
      const catalogues = await this.database.read(readCatalogues);
      // As merged, since a default pack that is pasted back unchanged stays one.
      const unserved = inspect((policy) =>
        unservedIssues(drafted.find(({ name }) => name === policy.name) ?? policy, catalogues, this.database.scope),
      );
      const warnings = [...placedWarnings, ...unserved].sort((a, b) => a.line - b.line || a.column - b.column);
      return {
        policies: drafted.map(({ name }) => ({ name, replaces: inForce.some((policy) => policy.name === name) })),
        ...(windows.length > 0 && {
          windows: windows.map(({ name }) => ({ name, replaces: entries.some((entry) => entry.name === name) })),
        }),
        problems: [],
        warnings: warnings.map(formatProblem),
        placedWarnings: warnings.map(placed),
      };
    } catch (error) {
      if (!(error instanceof InvalidPolicyError)) throw error;
      return { policies: [], problems: error.problems.map(placed), warnings: [], placedWarnings: [] };
    }
  }

  @Route
  async previewDraft({ text }: Draft): Promise<DraftPreview> {
    const { policies, windows } = readDraft(text);
    const limits = { ...PREVIEW_LIMITS, breathe: this.database.giveWay };
    return previewDraft(this.database, await this.merge(policies), limits, windows.map(compileWindow));
  }

  @Route
  async replayDraft({ text, since }: DraftReplayRequest): Promise<DraftReplay> {
    const { policies, windows } = readDraft(text);
    const { inForce, merged } = await this.merge(policies);
    const names = policies.map(({ name }) => name);
    return replayLog(this.database, { since }, async (replay) => {
      const replayed = await replay({ policies: merged, windows });
      // Only a second replay, of the same events, can tell what the draft does to the other policies.
      const hasOthers = [...replayed.items, ...replayed.spared, ...replayed.waiting].some(
        ({ policy }) => !names.includes(policy),
      );
      return abridged(withOwnEffect(replayed, names, hasOthers ? await replay({ policies: inForce }) : undefined));
    });
  }

  private async merge(policies: readonly Policy[]): Promise<Merged> {
    return mergeDraft((await this.database.read(readPolicies)).policies, policies);
  }
}
