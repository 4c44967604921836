import { Readable } from 'node:stream';
import { Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  type AuditCounts,
  type AuditFilter,
  type AuditPage,
  type ChainCheck,
  type CountQuery,
  EXPORT_TYPES,
  type ExportQuery,
  type Freed,
  type Input,
  PRUNED_HEADER,
  messageOf,
} from '#contracts';
import { AUDIT_COLUMNS, csvText, ndjsonText } from '#forensics';
import { Log } from '#runtime';
import { Database, ROWS_A_SHORT_READ, countAudit, listAudit, readFreed, verifyAudit } from '#store';
import { Route } from '../route.decorator.js';

@Controller()
export class AuditController {
  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  @Route
  listAudit(filter: AuditFilter): Promise<AuditPage> {
    return this.database.read((sql) => listAudit(sql, filter));
  }

  @Route
  countAudit(query: CountQuery): Promise<AuditCounts> {
    return this.database.snapshot((sql) => countAudit(sql, query));
  }

  @Route
  getFreed(): Promise<Freed> {
    return this.database.read(readFreed);
  }

  @Route
  verifyAudit({ anchor }: Input<'verifyAudit'>): Promise<ChainCheck> {
    return verifyAudit(this.database, anchor);
  }

  @Route
  async exportAudit(query: ExportQuery, @Res({ passthrough: true }) reply: FastifyReply): Promise<Readable> {
    // Read before any header is set, so that a database that is down gives the usual error.
    const first = await this.page(query);
    void reply
      .type(`${EXPORT_TYPES[query.format]}; charset=utf-8`)
      .header('content-disposition', `attachment; filename="gleaner-audit.${query.format}"`);
    if (first.prunedBefore !== undefined) void reply.header(PRUNED_HEADER, first.prunedBefore);
    // Fastify destroys the connection when the stream fails, and the stream when the client leaves.
    return Readable.from(this.texts(query, first), { objectMode: false });
  }

  private page({ format, ...filter }: ExportQuery, cursor?: string): Promise<AuditPage> {
    return this.listAudit({ ...filter, cursor, limit: ROWS_A_SHORT_READ });
  }

  private async *texts(query: ExportQuery, first: AuditPage): AsyncGenerator<string> {
    for (let page = first; ;) {
      yield query.format === 'csv' ? csvText(page.items, AUDIT_COLUMNS, page === first) : ndjsonText(page.items);
      if (page.next === undefined) return;
      try {
        page = await this.page(query, page.next);
        if (page.prunedBefore !== first.prunedBefore) throw new Error('the audit trail was pruned during the export');
      } catch (error) {
        this.log.warn({ error: messageOf(error) }, 'an export of the audit trail failed before its end');
        throw error;
      }
    }
  }
}
