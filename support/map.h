// A hash table keyed by pointer identity; interned names are such keys. A zeroed one is empty.
#ifndef FB_SUPPORT_MAP_H
#define FB_SUPPORT_MAP_H

typedef struct {
    struct MapSlot *slots;
    int count, capacity;
} Map;

void *map_get(const Map *map, const void *key); // NULL if absent
void map_put(Map *map, const void *key, void *value);

#endif
