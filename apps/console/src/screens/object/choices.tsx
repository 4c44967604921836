// An address that someone typed may name objects in several clusters, namespaces or API groups.
import { type ReactNode, useState } from 'react';
import { type SearchResults, printable } from '#contracts';
import { ApiError } from '../../api/client.js';
import { useLive } from '../../api/live.js';
import { linkTo } from '../../links.js';
import type { Place } from '../../location.js';
import { Page } from '../../parts/page.js';
import { ResultTable } from '../search/results.js';

const BAD_REQUEST = 400;

/** The objects that the address can mean, if the server refuses it and there are several. */
export function useNamesakes({ parameters }: Place): SearchResults | undefined {
  const { cluster, kind = '', namespace, name = '', uid } = parameters;
  const { error } = useLive('getWhy', { cluster, kind, namespace, name, uid });
  // A query forgets its error while it asks again.
  const [wasRefused, setRefused] = useState(false);
  if (!wasRefused && error instanceof ApiError && error.status === BAD_REQUEST) setRefused(true);
  const query = { text: name, exact: true, cluster, kind, namespace };
  const { data } = useLive('searchObjects', query, { enabled: wasRefused && name !== '' && kind !== '' });
  return data && data.items.length > 1 ? data : undefined;
}

export function Choices({ place, namesakes }: { place: Place; namesakes: SearchResults }): ReactNode {
  const { cluster, kind, namespace, name = '', at } = place.parameters;
  return (
    <Page kicker={printable(kind ?? '')} title={printable(name)} lead="Several objects have this name. Choose one.">
      <div className="card">
        <ResultTable items={namesakes.items} at={at} />
        {namesakes.next !== undefined && (
          <p className="foot">
            <a href={linkTo('search', { text: name, cluster, kind, namespace })}>There are more. Search among them</a>
          </p>
        )}
      </div>
    </Page>
  );
}
