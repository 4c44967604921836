import type { ReactNode } from 'react';
import { type AuditRecord, type Reason, printable } from '#contracts';
import { approvalWords, freesWords } from '#ownership';
import { capitalized, sentence } from '../../format.js';
import { linkTo } from '../../links.js';
import { Coded, ObjectName, PlanName, PolicyName, Time } from '../../parts/labels.js';
import { Facts } from '../../parts/page.js';
import { Table } from '../../parts/table.js';
import { ACTION_WORDS, OUTCOME_LABELS, REASON_WORDS } from '../../words.js';

function Subject({ record: { object, owners, cluster, policy, plan, window } }: { record: AuditRecord }): ReactNode {
  const main = object ?? owners?.[0];
  return (
    <>
      {!object && main && <span className="muted">Plan for </span>}
      {main ? <ObjectName object={main} /> : cluster && <span className="chip">{printable(cluster)}</span>}
      {window && `Deletion window ${printable(window)}`}
      <small>
        <PolicyName name={policy} />
        {policy && plan && ' · '}
        <PlanName id={plan} />
      </small>
    </>
  );
}

/** Only Gleaner's own reasons are codes. A person's is shown as it was typed. */
function reasonOf({ action, reason = '' }: AuditRecord): string {
  const isCode = ['Delete', 'Mark'].includes(action) && Object.hasOwn(REASON_WORDS, reason);
  return isCode ? REASON_WORDS[reason as Reason] : printable(reason);
}

/** Where an action did not happen, what matters is why not. */
function summaryOf(record: AuditRecord): string {
  const message = record.message && sentence(record.message);
  const isUndone = record.outcome === 'Failed' || record.outcome === 'Refused';
  return (isUndone && message) || reasonOf(record) || message || 'Details';
}

function Detail({ record }: { record: AuditRecord }): ReactNode {
  const { id, message, owners, cluster, approvedBy, waived, proof, takenWith, frees, unstick, policyDigest, hash } =
    record;
  return (
    <details>
      <summary>{summaryOf(record)}</summary>
      <Facts
        of={{
          Record: id,
          Reason: reasonOf(record) || undefined,
          Message: message && sentence(message),
          Owners: owners?.map((owner, i) => (
            <div key={i}>
              <ObjectName object={owner} from={cluster} />
            </div>
          )),
          'Deleted with': takenWith && <ObjectName object={takenWith} from={cluster} />,
          Resources: frees && capitalized(freesWords(frees, true)),
          Finalizer: unstick && printable(unstick.finalizer),
          'Restore it with': unstick && <code>gleaner restore {unstick.id}</code>,
          'Approved by': approvedBy && printable(approvedBy),
          'Needed approval because': waived?.length ? sentence(approvalWords(waived)) : undefined,
          'Owners read live': proof && <Time time={proof.readAt} exact />,
          'Version deleted': proof?.resourceVersion,
          "Policy's digest": policyDigest && <code>{policyDigest}</code>,
          Hash: <code>{hash}</code>,
        }}
      />
    </details>
  );
}

export const RecordTable = ({ records }: { records: readonly AuditRecord[] }): ReactNode => (
  <Table
    label="Audit records, newest first"
    items={records}
    keyOf={({ id }) => id}
    columns={[
      { title: 'Time', fit: 'tight', cell: ({ time }) => <Time time={time} /> },
      {
        title: 'Actor',
        fit: 'tight',
        cell: ({ actor }) => <a href={linkTo('audit', { actor })}>{printable(actor)}</a>,
      },
      { title: 'Action', fit: 'tight', cell: ({ action }) => ACTION_WORDS[action] ?? action },
      { title: 'Outcome', fit: 'tight', cell: ({ outcome }) => <Coded code={outcome} labels={OUTCOME_LABELS} /> },
      { title: 'Subject', cell: (record) => <Subject record={record} /> },
      { title: 'Why', fit: 'third', cell: (record) => <Detail record={record} /> },
    ]}
  />
);
