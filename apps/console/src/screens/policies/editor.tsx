import type { ReactNode, RefObject } from 'react';

interface Props {
  readonly text: string;
  readonly onChange: (text: string) => void;
  /** From 1. */
  readonly badLines: ReadonlySet<number | undefined>;
  readonly doubtfulLines: ReadonlySet<number>;
  readonly describedBy: string;
  readonly ref: RefObject<HTMLTextAreaElement | null>;
}

/** A plain text area, so that undo, the keyboard and screen readers work as everywhere else. */
export function Editor({ text, onChange, badLines, doubtfulLines, describedBy, ref }: Props): ReactNode {
  const lines = text.split('\n');
  return (
    <div className="editor">
      <div className="gutter" aria-hidden>
        {lines.map((_, i) => (
          <div key={i} className={badLines.has(i + 1) ? 'red' : doubtfulLines.has(i + 1) ? 'amber' : undefined}>
            {i + 1}
          </div>
        ))}
      </div>
      <textarea
        ref={ref}
        aria-label="The draft, as YAML"
        aria-describedby={describedBy}
        aria-invalid={badLines.size > 0}
        rows={Math.max(20, lines.length + 1)}
        wrap="off"
        spellCheck={false}
        autoCapitalize="off"
        value={text}
        onChange={({ target }) => onChange(target.value)}
      />
    </div>
  );
}

export function moveCaret(editor: HTMLTextAreaElement, line: number, column: number): void {
  const before = editor.value.split('\n').slice(0, line - 1);
  const offset = before.reduce((all, { length }) => all + length + 1, column - 1);
  editor.setSelectionRange(offset, offset);
  editor.focus();
}
