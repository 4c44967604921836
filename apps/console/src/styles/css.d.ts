// Vite bundles the style files that components import.
declare module '*.css';
