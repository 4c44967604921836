export { readDossier } from './dossier.js';
