import { type DynamicModule, Module } from '@nestjs/common';
import { Database, DatabaseModule } from '#store';
import { Access } from '../access/access.js';
import { SignInController } from './sign-in.controller.js';

/** The routes under /auth. They come before there is a caller, so they have the whole database, and tell of no object. */
@Module({ imports: [DatabaseModule], controllers: [SignInController] })
export class SignInModule {
  static forRoot(access: Access): DynamicModule {
    return { module: SignInModule, providers: [{ provide: Access, useValue: access }] };
  }

  constructor(access: Access, database: Database) {
    access.oidc?.keepSessionsIn(database);
  }
}
