/** The testing kit sets this variable, so that a test need not wait out a real Lease or brake. */
export const TIME_SCALE_VARIABLE = 'OPERATOR_TEST_TIME_SCALE';

const scale = Number(process.env[TIME_SCALE_VARIABLE]) || 1;

/** A span of the Lease, of the brake, or of a failure that counts as lasting. */
export const scaled = (span: number): number => span * scale;
