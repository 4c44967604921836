import type { ReactNode } from 'react';
import { type Why as Answer, commandLine, printable } from '#contracts';
import { freesWords, lifetimeWords } from '#ownership';
import { capitalized, sentence } from '../../format.js';
import { objectLink } from '../../links.js';
import { Coded, ObjectName, PlanName, PolicyName, Time, Why } from '../../parts/labels.js';
import { Facts } from '../../parts/page.js';
import { FATE_LABELS, PLAN_LABELS, VERDICT_LABELS } from '../../words.js';

const MOST_OWNERS = 5;

const lines = (all: readonly ReactNode[]): ReactNode =>
  all.length > 0 && all.map((each, i) => <div key={i}>{each}</div>);

/** The verdict and its evidence. */
export function Explanation({ why }: { why: Answer }): ReactNode {
  const { verdict, reason, message = '', evidence, policy, planStatus: plan, proof, ownerLifecycles: owners } = why;
  return (
    <div className="explanation">
      <Facts
        of={{
          Verdict: verdict && reason && (
            <>
              <Coded code={verdict} labels={VERDICT_LABELS} /> <Why reason={reason} message={message} />
            </>
          ),
          Lifetime: evidence?.lifetime && lifetimeWords(evidence.lifetime),
          'Unused since': evidence?.unusedSince && <Time time={evidence.unusedSince} />,
          Resources: evidence?.frees && capitalized(freesWords(evidence.frees)),
          Policy: policy && <PolicyName name={policy} />,
          Owners: lines([
            ...owners.slice(0, MOST_OWNERS).map(({ object, fate }) => (
              <>
                <ObjectName object={object} /> <Coded code={fate} labels={FATE_LABELS} />
              </>
            )),
            ...(owners.length > MOST_OWNERS ? [`and ${owners.length - MOST_OWNERS} more`] : []),
          ]),
          'Who deleted': why.who && (
            <>
              {printable(why.who.message)}
              {why.who.command && (
                <div>
                  <code>{printable(commandLine(why.who.command))}</code>
                </div>
              )}
            </>
          ),
          Plan: plan && (
            <>
              <PlanName id={plan.id} /> <Coded code={plan.state} labels={PLAN_LABELS} />
            </>
          ),
          'Blocked by': lines(
            why.obstacles
              .filter(({ type }) => type !== 'Owned' && type !== 'NotExpired')
              .map((obstacle) => sentence(obstacle.message)),
          ),
          Approved: lines(
            why.approvals.map(({ actor, reason: given }) => printable(given ? `By ${actor}: ${given}` : `By ${actor}`)),
          ),
          Proof: proof && (
            <>
              The owners were read live at <Time time={proof.readAt} exact />
            </>
          ),
          Backup: why.restore && sentence(why.restore.message),
          'Other policies': lines(
            why.otherFindings.map((finding) => (
              <>
                <PolicyName name={finding.policy} /> <Coded code={finding.verdict} labels={VERDICT_LABELS} />
                <small>{sentence(finding.message)}</small>
              </>
            )),
          ),
          'Not judged': why.silences.length > 0 && (
            <details>
              <summary>Why no policy judges it</summary>
              {why.silences.map((silence) => (
                <small key={silence.policy}>{printable(`${silence.policy}: ${silence.message}`)}</small>
              ))}
            </details>
          ),
          'Same name': lines(
            why.otherIncarnations.map(({ object, fate }) => (
              <>
                <a className="code" href={objectLink(object)}>
                  {object.uid}
                </a>{' '}
                <Coded code={fate} labels={FATE_LABELS} />
              </>
            )),
          ),
          Created: why.lifecycle?.createdAt && <Time time={why.lifecycle.createdAt} />,
          UID: why.lifecycle && <code>{why.lifecycle.object.uid}</code>,
          Notes: lines(why.notes.map(sentence)),
        }}
      />
    </div>
  );
}
