<template><p>{{ data.teas.length }} teas</p></template>
<script setup>
import { teas } from "./teas.js";
const { data } = await useAsyncData("shop", async () => ({ teas }));
</script>
