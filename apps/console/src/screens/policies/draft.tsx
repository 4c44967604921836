import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { call } from '../../api/client.js';
import { linkWith, replacePlace } from '../../location.js';
import { type Closable, Dialog } from '../../parts/dialog.js';
import { download } from '../../parts/download.js';
import { Time } from '../../parts/labels.js';
import { Card } from '../../parts/page.js';
import { Failure, Notice } from '../../parts/states.js';
import { Checked } from './checked.js';
import { Editor, moveCaret } from './editor.js';
import { type KeptDraft, resumed, useKeptDrafts } from './kept-drafts.js';
import './policies.css';
import { PresentPreview } from './preview.js';
import { HistoryPreview } from './replay.js';

const TYPING_PAUSE_MS = 400;
/** A URL cannot hold an empty parameter, so this stands for an emptied draft there. */
const EMPTIED = '\n';

const Discarding = ({ onDiscard, onClose }: Closable & { onDiscard: () => void }): ReactNode => (
  <Dialog title="Discard this draft?" onClose={onClose}>
    <form method="dialog">
      <p>Its text cannot be brought back. The policies in force stay as they are.</p>
      <div className="row end">
        <button>Keep it</button>
        <button className="danger" onClick={onDiscard}>
          Discard
        </button>
      </div>
    </form>
  </Dialog>
);

function OtherDraft({ draft, onDiscard }: { draft: KeptDraft; onDiscard: () => void }): ReactNode {
  const actions = (
    <>
      <a className="button" href={linkWith({ draft: draft.text })}>
        Open it
      </a>
      <button onClick={onDiscard}>Discard it</button>
    </>
  );
  return (
    <Notice tone="grey" action={actions}>
      This browser has kept another draft, from <Time time={draft.time} />.
    </Notice>
  );
}

interface Props {
  /** Absent for a new policy. */
  readonly name?: string;
  readonly original: string;
  readonly linked?: string;
}

/** The draft lives in the URL, so that it can be sent to someone, and in the browser, so that leaving loses nothing. */
export function Draft({ name, original, linked }: Props): ReactNode {
  const { drafts, replace } = useKeptDrafts(name);
  const [opened] = useState(() => resumed(drafts, original, linked));
  const [typed, setTyped] = useState(opened?.text);
  const [discarding, setDiscarding] = useState<string>();
  const [editor, checkId] = [useRef<HTMLTextAreaElement>(null), useId()];
  const settled = linked === EMPTIED ? '' : (linked ?? original);
  const text = typed ?? settled;

  const type = (next: string): void => {
    replace(text, { text: next, original, linked });
    setTyped(next);
  };
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      replacePlace(linkWith({ draft: typed === original ? undefined : typed || EMPTIED }));
      replace(typed, { text: typed, original, linked: typed });
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, original, replace]);

  const { data: check, error } = useQuery({
    queryKey: ['check', settled],
    queryFn: ({ signal }) => call('checkDraft', { text: settled }, { signal }),
    placeholderData: keepPreviousData,
  });
  const buttons = (
    <>
      {text !== original && <button onClick={() => setDiscarding(text)}>Discard changes</button>}
      <button onClick={() => download(`${name ?? 'policy'}.yaml`, new Blob([text], { type: 'application/yaml' }))}>
        Download
      </button>
    </>
  );
  return (
    <>
      {opened?.text === text && (
        <Notice tone="blue">
          This is your draft from <Time time={opened.time} />, which this browser has kept. It is not in force.
        </Notice>
      )}
      {drafts
        .filter((each) => each.text !== text)
        .map((each) => (
          <OtherDraft key={each.text} draft={each} onDiscard={() => setDiscarding(each.text)} />
        ))}
      {discarding !== undefined && (
        <Discarding
          onDiscard={() => (discarding === text ? type(original) : replace(discarding))}
          onClose={() => setDiscarding(undefined)}
        />
      )}
      <div className="columns editing">
        <Card title={text === original ? 'Draft, unchanged' : 'Draft'} aside={buttons}>
          <Editor
            ref={editor}
            text={text}
            onChange={type}
            badLines={new Set(check?.problems.map(({ line }) => line))}
            doubtfulLines={new Set(check?.placedWarnings.map(({ line }) => line))}
            describedBy={checkId}
          />
        </Card>
        <div className="stack">
          <div id={checkId} className="stack" role="status">
            <Failure error={error} />
            {check && (
              <Checked
                check={check}
                onJump={(line, column) => editor.current && moveCaret(editor.current, line, column)}
              />
            )}
          </div>
          <PresentPreview text={text} />
          <HistoryPreview text={text} />
        </div>
      </div>
    </>
  );
}
