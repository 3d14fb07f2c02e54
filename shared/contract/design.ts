export const designContract = {};
