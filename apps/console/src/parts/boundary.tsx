import { Component, type ReactNode } from 'react';
import { messageOf } from '#contracts';
import { Page } from './page.js';
import { Notice } from './states.js';

/** Keeps a screen that cannot be drawn, as when the server is newer than the page, from blanking all. */
export class Boundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown): { fault: string } {
    return { fault: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.fault === undefined) return this.props.children;
    return (
      <Page title="This page cannot be shown">
        <Notice tone="red" alert action={<button onClick={() => location.reload()}>Reload</button>}>
          {this.state.fault}. If a reload does not help, report it as a bug.
        </Notice>
      </Page>
    );
  }
}
