import { Controller, Get } from '@nestjs/common';
import { API_PREFIX, type Whoami } from '#contracts';
import { Caller } from './gate.js';

@Controller(API_PREFIX)
export class WhoamiController {
  @Get('whoami')
  whoami(@Caller() caller: Whoami): Whoami {
    return caller;
  }
}
