import type { ReactNode } from 'react';
import { type DraftCheck, printable } from '#contracts';
import { counted } from '../../format.js';
import { Notice } from '../../parts/states.js';

interface Props {
  readonly check: DraftCheck;
  readonly onJump: (line: number, column: number) => void;
}

export function Checked({ check, onJump }: Props): ReactNode {
  const { problems, placedWarnings: warnings, policies, windows = [] } = check;
  const effects = [...policies, ...windows.map((each) => ({ ...each, name: `the deletion window ${each.name}` }))].map(
    ({ name, replaces }) => `${replaces ? 'replaces' : 'adds'} ${name}`,
  );
  const notices = (all: DraftCheck['problems'], tone: 'red' | 'amber'): ReactNode =>
    all.map(({ line, column = 1, message }, i) => (
      <Notice key={i} tone={tone} action={line && <button onClick={() => onJump(line, column)}>Line {line}</button>}>
        {printable(message)}
      </Notice>
    ));
  return (
    <>
      {notices(problems, 'red')}
      {notices(warnings, 'amber')}
      {problems.length === 0 && (
        <Notice tone={warnings.length > 0 ? 'grey' : 'green'}>
          {warnings.length > 0 ? `It can be loaded, but has ${counted(warnings.length, 'warning')}.` : 'Valid.'} In a
          preview it {effects.join(', and ')}.
        </Notice>
      )}
    </>
  );
}
