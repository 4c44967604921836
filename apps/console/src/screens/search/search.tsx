import type { ReactNode } from 'react';
import { useLive } from '../../api/live.js';
import { type Place, picked } from '../../location.js';
import { type Filter, Filters, namesOf } from '../../parts/filters.js';
import { Page } from '../../parts/page.js';
import { Empty, Loaded } from '../../parts/states.js';
import { Pager } from '../../parts/table.js';
import { UnlinkedPruned } from '../../parts/unlinked-pruned.js';
import { NOTHING_FOUND, ResultTable } from './results.js';

const FILTERS: readonly Filter[] = [
  { name: 'text', label: 'Name', hint: 'login, shop/login or Team red' },
  { name: 'cluster', label: 'Cluster', known: 'clusters' },
  { name: 'namespace', label: 'Namespace' },
  { name: 'kind', label: 'Kind' },
];

function Results({ text, place }: { text: string; place: Place }): ReactNode {
  const query = { ...picked(place, [...namesOf(FILTERS), 'cursor']), text, limit: 50 };
  return (
    <Loaded query={useLive('searchObjects', query, { smooth: true })}>
      {({ items, next, unlinkedPrunedBefore }) => (
        <>
          <div className="card">
            {items.length > 0 ? (
              <ResultTable items={items} />
            ) : (
              <Empty title={NOTHING_FOUND}>Gleaner records the kinds that its policies name.</Empty>
            )}
          </div>
          {next === undefined && <UnlinkedPruned before={unlinkedPrunedBefore} />}
          <Pager next={next} />
        </>
      )}
    </Loaded>
  );
}

export function SearchScreen({ place }: { place: Place }): ReactNode {
  const text = place.parameters.text?.trim();
  return (
    <Page title="Search" lead="Every object that Gleaner has recorded, live or gone. Whole names come first.">
      <Filters filters={FILTERS} place={place} />
      {text ? <Results text={text} place={place} /> : <Empty title="Type any part of a name" />}
    </Page>
  );
}
