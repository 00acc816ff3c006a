/** The testing kit sets this variable, so that a test need not wait out a real Lease or brake. */
export const TIME_SCALE_VARIABLE = 'OPERATOR_TEST_TIME_SCALE';

/**
 * On this diagnostics channel the fault explorer sends a span in milliseconds. That ends each `requeueAfter` within
 * it, and that of any object which is not ready.
 */
export const HURRY_CHANNEL = 'cdk8s-tictactoe:hurry';

const scale = Number(process.env[TIME_SCALE_VARIABLE]) || 1;

/** A span of the Lease, of the brake, or of a failure that counts as lasting. */
export const scaled = (span: number): number => span * scale;
