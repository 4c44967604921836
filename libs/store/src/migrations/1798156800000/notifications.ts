export const NOTIFICATIONS = 'select';
