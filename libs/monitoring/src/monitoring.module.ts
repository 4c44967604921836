import { Module } from '@nestjs/common';
import { Monitor } from './monitor.js';

@Module({ providers: [Monitor] })
export class MonitoringModule {}
