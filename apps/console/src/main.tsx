import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { token } from './api/client.js';
import { queries } from './api/live.js';
import { App } from './app.js';

// What one token was shown must not be shown under another.
let last = token.get();
token.subscribe(() => {
  if (token.get() !== last) queries.clear();
  last = token.get();
});

const root = document.getElementById('root');
if (root)
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queries}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
