import type { ReactNode } from 'react';
import type { Finding } from '#contracts';
import { VERDICT_LABELS } from '../words.js';
import { Coded, ObjectName, PlanName, PolicyName, Why } from './labels.js';
import { Table } from './table.js';

export const keyOfFinding = ({ object, policy }: Pick<Finding, 'object' | 'policy'>): string =>
  JSON.stringify([object.cluster, object.kind, object.uid, policy]);

interface Props {
  readonly label: string;
  readonly findings: readonly Finding[];
  readonly from?: string;
}

export const FindingTable = ({ label, findings, from }: Props): ReactNode => (
  <div className="findings">
    <Table
      label={label}
      items={findings}
      keyOf={keyOfFinding}
      columns={[
        { title: 'Verdict', cell: ({ verdict }) => <Coded code={verdict} labels={VERDICT_LABELS} /> },
        { title: 'Object', cell: ({ object }) => <ObjectName object={object} from={from} /> },
        { title: 'Why', cell: (finding) => <Why {...finding} /> },
        { title: 'Policy', cell: ({ policy }) => <PolicyName name={policy} /> },
        { title: 'Plan', cell: ({ plan }) => <PlanName id={plan} /> },
      ]}
    />
  </div>
);
