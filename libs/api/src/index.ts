export { Access, type AccessSettings, openAccess } from './access.js';
export { ApiModule } from './api.module.js';
export { openApi } from './openapi.js';
