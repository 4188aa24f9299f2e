// Input and output, in the ways that compilers rewrite.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int count, c;
    char word[32], line[12], joined[200] = "", *end;
    double weight;
    printf("count?\n");
    assert(scanf("%d", &count) == 1);
    printf("after it comes %d\n", getchar());
    for (int i = 0; i < count; i++) {
        if (scanf("%31s %lf", word, &weight) != 2) abort();
        printf("%-8s|%7.2f|%zu|%d|%d\n", word, weight, strlen(word), strcmp(word, "fig") > 0, !strncmp(word, "pe", 2));
        strcat(joined, word);
        printf("%d", memcmp(word, joined, strlen(word)) == 0);
        printf("\n");
    }
    strcpy(word, joined);
    printf("%s\n", word);
    while (count-- && fgets(line, sizeof line - argc, stdin)) {
        fputs(line, stdout);
        printf("[%d %ld", atoi(line), strtol(line, &end, 0));
        fprintf(stdout, " %td]", end - line);
    }
    while ((c = getchar()) != EOF) putchar(c ^ 1);
    printf("%d %d\n", scanf("%d", &c), snprintf(line, sizeof line, "%s-%s", joined, joined));
    sprintf(word, "%s/%d", line, argc);
    puts(word);
    fprintf(stdout, "done\n");
    fprintf(stderr, "to the other stream\n");
    fflush(stdout);
    exit(300 + argc);
}
