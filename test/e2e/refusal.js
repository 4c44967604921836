/** Expects an exit status, no result, and on standard error one line that matches: so there is no stack trace. */
export function expectRefusal({ status, stdout, stderr }, expectedStatus, causeAndFix) {
  expect({ status, stdout, stderr: stderr.split('\n') }).toEqual({
    status: expectedStatus,
    stdout: '',
    stderr: [expect.stringMatching(causeAndFix), ''],
  });
}
