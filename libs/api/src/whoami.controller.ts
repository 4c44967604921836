import { Controller, Get, Headers, HttpCode, Post } from '@nestjs/common';
import { API_PREFIX, type SignedIn, type Whoami } from '#contracts';
import { Access } from './access.js';
import { Caller } from './gate.js';
import { bearerIn } from './identity.js';

@Controller(API_PREFIX)
export class WhoamiController {
  constructor(private readonly access: Access) {}

  @Get('whoami')
  whoami(@Caller() caller: Whoami): Whoami {
    return caller;
  }

  @Post('sign-in')
  @HttpCode(200)
  signIn(@Caller() caller: Whoami, @Headers('authorization') authorization?: string): SignedIn {
    return { ...caller, token: this.access.sessions.exchange(bearerIn(authorization) ?? '') };
  }
}
