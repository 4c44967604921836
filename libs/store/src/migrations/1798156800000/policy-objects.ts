export const POLICY_OBJECTS = 'select';
