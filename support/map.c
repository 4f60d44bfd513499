// Open addressing with linear probing, in a table whose size is a power of two and that is at most half full.
#include "support/map.h"

#include "support/memory.h"

#include <limits.h>
#include <stdint.h>

typedef struct MapSlot {
    const void *key; // NULL in an empty slot
    void *value;
} MapSlot;

// Addresses come in regular strides, which a single multiplication would leave clustered for some sizes.
static size_t hash_pointer(const void *key) {
    uint64_t hash = (uint64_t)(uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(((hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93)) >> 32);
}

static MapSlot *find_slot(const Map *map, const void *key) {
    size_t mask = (size_t)map->capacity - 1;
    size_t i = hash_pointer(key) & mask;
    while (map->slots[i].key && map->slots[i].key != key) i = (i + 1) & mask;
    return &map->slots[i];
}

static void grow(Map *map) {
    REQUIRE(map->capacity <= INT_MAX / 2);
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->slots = NEW_ARRAY(MapSlot, map->capacity);
    for (int i = 0; i < old.capacity; i++)
        if (old.slots[i].key) *find_slot(map, old.slots[i].key) = old.slots[i];
}

void *map_get(const Map *map, const void *key) { return map->count ? find_slot(map, key)->value : NULL; }

void map_put(Map *map, const void *key, void *value) {
    REQUIRE(key);
    if (map->count >= map->capacity / 2) grow(map);
    MapSlot *slot = find_slot(map, key);
    if (!slot->key) map->count++;
    *slot = (MapSlot){key, value};
}
