import { Controller } from '@nestjs/common';
import type {
  History,
  HistoryRequest,
  ObjectQuery,
  SearchQuery,
  SearchResults,
  Tree,
  TreeQuery,
  Why,
} from '#contracts';
import { explain } from '#forensics';
import { Database, readHistory, readObjectRecord, readTree, searchObjects } from '#store';
import { Route } from '../route.decorator.js';

/** Finding an object, and questions about one. */
@Controller()
export class ForensicsController {
  constructor(private readonly database: Database) {}

  @Route
  searchObjects(query: SearchQuery): Promise<SearchResults> {
    return this.database.snapshot((sql) => searchObjects(sql, query));
  }

  @Route
  async getWhy(query: ObjectQuery): Promise<Why> {
    return explain(await this.database.snapshot((sql) => readObjectRecord(sql, query)));
  }

  @Route
  getHistory(query: HistoryRequest): Promise<History> {
    return this.database.snapshot((sql) => readHistory(sql, query));
  }

  @Route
  getTree(query: TreeQuery): Promise<Tree> {
    return this.database[query.ifDeleted ? 'longRead' : 'snapshot']((sql) => readTree(sql, query));
  }
}
