/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The guest's cards as PCI devices: taking them away, and bringing them back into service. */
#ifndef FAULTS_CARD_H
#define FAULTS_CARD_H

#include "scenario.h"

#define DRIVER_FOLDER "/sys/bus/pci/drivers/ib_arbel"
#define PARAMETER(name) "/sys/module/ib_arbel/parameters/" name
#define CARD_FILE(name) "/sys/bus/pci/devices/%s/" name

/* Finds the cards and activates their ports. Cards count from 0, as in the model. */
void survey_cards(void);
const char *pci_name(int card);
uint64_t card_stat(int card, const char *key);

/* Differs for each registration of the card's verbs device, and is 0 while it has none. */
unsigned long card_life(int card);
/* Waits for a registration of card 0 other than @life. */
void await_new_life(unsigned long life);
int bind_card(int card);
void unbind_card(int card);

/* Makes the ports active: through opensm where the lab has started it, or else by hand. */
void activate_ports(void);
void restart_manager(void);
bool has_manager(void);
/* Unbinds and binds card 0, so that the driver reads the switches anew. */
void restart_card(void);
/* IPoIB and the connection managers, which take most of the time of each probe and removal. */
void unload_consumers(void);
void load_consumers(void);

/* The number that the model's list of card 0's EQs gives for "command" or "async". */
int eq_number(const char *role);
/* The EQ of completion vector 0. */
int completion_eq(void);

#endif
