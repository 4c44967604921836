import type { ReactNode } from 'react';
import { type RestoreRequest, type Why, printable, spanOf } from '#contracts';
import { useLive } from '../../api/live.js';
import { sentence } from '../../format.js';
import { linkTo } from '../../links.js';
import type { Place } from '../../location.js';
import { Coded, useNow } from '../../parts/labels.js';
import { Card, Page } from '../../parts/page.js';
import { RestoreButton } from '../../parts/restore.js';
import { Loaded } from '../../parts/states.js';
import { Pager } from '../../parts/table.js';
import { FATE_LABELS } from '../../words.js';
import { Choices, useNamesakes } from './choices.js';
import { Explanation } from './explanation.js';
import { Graph } from './graph.js';
import { stopsOf } from './moments.js';
import { Relatives } from './relatives.js';
import { Slider } from './slider.js';
import { BlindPeriods, Timeline } from './timeline.js';

/** As much as stays readable. The rest is counted. */
const GRAPH_LIMITS = { fanOut: 20, maxNodes: 100 };
const NEWEST = { order: 'newest', limit: 200 } as const;

/** What `why` offers as a command: `gleaner restore PLAN --only KIND/NAME`, or `--owner UID --with-owner`. */
function restoreRequestOf({ restore, lifecycle, otherIncarnations }: Why): RestoreRequest | undefined {
  if (otherIncarnations.some(({ fate }) => fate === 'Present')) return undefined;
  if (restore?.command?.includes('--with-owner')) return { owner: lifecycle?.object.uid, withOwner: true };
  const [, , plan, , only] = restore?.command ?? [];
  return plan && only ? { plans: [plan], only: [only], namespace: lifecycle?.object.namespace } : undefined;
}

function OneObject({ place }: { place: Place }): ReactNode {
  const { cluster, kind = '', namespace, name = '', uid, at, cursor, list } = place.parameters;
  const named = { cluster, kind, namespace, name };
  const now = useNow();
  const atMs = at === undefined ? undefined : spanOf(at, now)?.first;

  // The present gives the slider its stops, and says what can be restored, whatever time is in view.
  const present = useLive('getTree', { ...named, uid, ...GRAPH_LIMITS });
  const { data: today } = useLive('getWhy', { ...named, uid });
  const tree = useLive('getTree', { ...named, uid, at, ...GRAPH_LIMITS }, { smooth: true });
  const why = useLive('getWhy', { ...named, uid, at }, { smooth: true });
  const history = useLive('getHistory', { ...named, cursor, ...NEWEST }, { smooth: true });
  const { data: own } = useLive('getHistory', { ...named, uid, ...NEWEST });
  const { data: oldest } = useLive('getHistory', { ...named, uid, limit: 1 }, { enabled: own?.next !== undefined });
  const events = own && [...(oldest?.items ?? []), ...own.items.toReversed()];

  return (
    <Page
      kicker={printable([cluster ?? today?.lifecycle?.object.cluster, namespace, kind].filter(Boolean).join(' / '))}
      title={printable(name) || 'No object named'}
      badge={why.data && <Coded code={why.data.fate} labels={FATE_LABELS} />}
      lead={why.data && sentence(why.data.summary)}
      actions={
        <>
          <a className="button" href={linkTo('audit', { ...named, withDependents: true })}>
            Audit trail
          </a>
          <RestoreButton
            title={`Restore ${printable(name)}`}
            request={today && restoreRequestOf(today)}
            note={today?.restore?.message}
          />
        </>
      }
    >
      <Card title="Ownership">
        {present.data && events && <Slider stops={stopsOf(events, present.data)} at={atMs} />}
        <Loaded query={tree}>
          {(graph) => (
            <>
              <Graph tree={graph} at={at} />
              <BlindPeriods periods={graph.blind} />
            </>
          )}
        </Loaded>
      </Card>
      {(list === 'dependents' || list === 'owners') && <Relatives key={list} of={{ ...named, uid, at }} which={list} />}
      <div className="columns editing">
        <Card title="Timeline">
          <Loaded query={history}>
            {(page) => (
              <>
                <Timeline history={page} at={atMs} />
                <Pager next={page.next} onward="Earlier events" />
              </>
            )}
          </Loaded>
        </Card>
        <Card title={at === undefined ? 'Why' : 'Why, at that time'}>
          <Loaded query={why}>{(answer) => <Explanation why={answer} />}</Loaded>
        </Card>
      </div>
    </Page>
  );
}

export function ObjectScreen({ place }: { place: Place }): ReactNode {
  const namesakes = useNamesakes(place);
  return namesakes ? <Choices place={place} namesakes={namesakes} /> : <OneObject place={place} />;
}
