import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEmbedded } from '#store';
import { filesIn } from './folders.js';
import { sharedStage, tellStories } from './stories/index.js';

const stage = sharedStage('embedded');

tellStories(stage, {
  openDatabase: () => openEmbedded(join(stage.dataDir, 'database')),
  stored: () => ({
    dataFolder: Buffer.concat(filesIn(stage.dataDir).map((file) => readFileSync(join(stage.dataDir, file)))),
  }),
});
