import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type ExportQuery, PRUNED_HEADER } from '#contracts';
import { fetchFile } from '../../api/client.js';
import { useLive, useMayIn } from '../../api/live.js';
import { type Place, picked } from '../../location.js';
import { download } from '../../parts/download.js';
import { type Filter, Filters, SHARED_FILTERS, namesOf } from '../../parts/filters.js';
import { Time } from '../../parts/labels.js';
import { Page } from '../../parts/page.js';
import { Empty, Failure, Loaded, Notice } from '../../parts/states.js';
import { Pager } from '../../parts/table.js';
import { ACTION_WORDS, OUTCOME_LABELS, choicesOf } from '../../words.js';
import { Chain } from './chain.js';
import { RecordTable } from './record-table.js';

const FILTERS: readonly Filter[] = [
  { name: 'actor', label: 'Actor' },
  { name: 'action', label: 'Action', choices: choicesOf(ACTION_WORDS) },
  { name: 'outcome', label: 'Outcome', choices: choicesOf(OUTCOME_LABELS) },
  ...SHARED_FILTERS,
  {
    name: 'withDependents',
    label: "That name's dependents",
    otherwise: 'Left out',
    choices: [['true', 'Included']],
    rare: true,
  },
  { name: 'approvedBy', label: 'Approved by', rare: true },
];

export function Audit({ place }: { place: Place }): ReactNode {
  const filters = picked(place, namesOf(FILTERS));
  const { cursor, anchor } = place.parameters;
  // The chain runs through every record, so only someone who may see them all can check it.
  const seesAll = useMayIn('viewer')();
  const saving = useMutation({
    async mutationFn(format: ExportQuery['format']) {
      const reply = await fetchFile('exportAudit', { ...filters, format });
      const whole = await reply.blob().catch(() => Promise.reject(new Error('the export was cut short; try again')));
      download(`gleaner-audit.${format}`, whole);
      return reply.headers.get(PRUNED_HEADER);
    },
  });
  const actions = (['csv', 'ndjson'] as const).map((format) => (
    <button key={format} aria-disabled={saving.isPending} onClick={() => saving.isPending || saving.mutate(format)}>
      {saving.isPending && saving.variables === format ? 'Exporting…' : `Export ${format.toUpperCase()}`}
    </button>
  ));
  return (
    <Page
      title="Audit"
      lead="Everything that Gleaner and its users did. An export holds every record that the filters match."
      actions={actions}
    >
      <Failure error={saving.error} />
      {saving.data && (
        <Notice tone="amber">
          The export lacks the records from before <Time time={saving.data} />, which were pruned.
        </Notice>
      )}
      {seesAll && <Chain key={anchor} anchor={anchor} />}
      <Filters filters={FILTERS} place={place} />
      <Loaded query={useLive('listAudit', { ...filters, cursor, order: 'newest', limit: 50 }, { smooth: true })}>
        {({ items, next, prunedBefore }) => (
          <>
            <div className="card">
              {items.length > 0 ? (
                <RecordTable records={items} />
              ) : (
                <Empty title={Object.keys(filters).length > 0 ? 'No record matches' : 'The audit trail is empty'} />
              )}
            </div>
            {prunedBefore && next === undefined && (
              <Notice tone="grey">
                Records from before <Time time={prunedBefore} /> were pruned.
              </Notice>
            )}
            <Pager next={next} onward="Older" />
          </>
        )}
      </Loaded>
    </Page>
  );
}
